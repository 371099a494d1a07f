"""Result folders in, figures and one HTML report out."""
