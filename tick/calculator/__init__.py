"""Works out formulas in decimal arithmetic, and says what each result rests on."""
