"""Seeded C and C++ programs, free of undefined behaviour, that aim at the optimiser's passes."""
