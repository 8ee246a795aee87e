"""What a planner needs beyond answers: where to stand, and what to grasp."""
