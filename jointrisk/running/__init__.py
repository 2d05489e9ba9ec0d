"""Large predictions: in parts, on several cores or a cluster, with a progress bar."""
