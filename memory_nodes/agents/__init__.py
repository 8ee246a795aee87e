"""What planners and other agents do with a memory."""
