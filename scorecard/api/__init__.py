"""`scorecard.load`, `scorecard.sweep` and the pytest plugin. Every pytest run imports this file, so it stays empty."""
