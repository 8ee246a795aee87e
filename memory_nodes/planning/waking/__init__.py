"""Which events are worth waking a planner for, learnt from its feedback."""
