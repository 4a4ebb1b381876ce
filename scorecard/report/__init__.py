"""Pure renderers: the same scorecard gives the same bytes."""
