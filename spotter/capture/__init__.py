"""What a lesson leaves: the pages shown, with what was written on them, and when each was shown."""
