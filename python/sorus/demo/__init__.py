"""`sorus demo`: a diffusion model that learns to draw clothes."""
