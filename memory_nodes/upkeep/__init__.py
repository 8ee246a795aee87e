"""What keeps a memory sound over months: backups, corrections, consolidation, forgetting and merging."""
