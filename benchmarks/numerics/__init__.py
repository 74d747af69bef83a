"""How closely the engine's arithmetic agrees with a reference."""
