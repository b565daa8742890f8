"""How well the default ranks, and what each of its parts adds."""
