package prompt

// Blank is the line of a new PROMPT.md that the user must replace. No model is paid to read it.
const Blank = "TODO: describe the change to make in {file}."
