"""From the bytes of colour and depth images to rectified, registered arrays."""
