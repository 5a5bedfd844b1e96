"""The one chain loop: seeds, schedules, time budgets and threads."""
