"""What a planner needs beyond answers: where to stand and to look, reports, context, notes and watches."""
