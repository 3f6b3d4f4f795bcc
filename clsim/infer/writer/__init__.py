"""Writing a plan as a scenario: a mapping as `load` takes it, and the tables that go beside it."""
