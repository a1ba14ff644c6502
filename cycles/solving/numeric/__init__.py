"""A plan solved in numbers, by root finding and quadrature."""
