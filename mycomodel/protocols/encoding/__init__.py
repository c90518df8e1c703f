"""What all protocols share in making a request."""
