"""The model directory format, its migrations, and the feedback store."""
