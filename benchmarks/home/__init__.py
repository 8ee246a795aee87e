"""A simulated home: rooms, things, days of life and a patrolling robot, all from one seed."""
