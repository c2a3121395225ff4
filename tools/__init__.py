"""Scripts that ./dev runs."""
