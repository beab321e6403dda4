# Two or more people who look at one target.

string target
string[] face_ids
