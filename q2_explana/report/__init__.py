"""Interactive reports: a shared page shell, and the views of each kind of result."""
