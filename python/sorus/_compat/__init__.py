"""What lets a program written for MindSpore import Sorus, and tells it what Sorus lacks."""
