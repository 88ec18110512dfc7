# One stage of a query, as it ran.

string name    # scene, ground, select, imagine or answer
string method  # which of that stage's methods ran
float64 seconds
