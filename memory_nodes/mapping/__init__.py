"""The voxel map, and comparing frames with what is stored."""
