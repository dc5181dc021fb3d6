"""Timing each stage and the whole loop, and the budgets that they must keep."""
