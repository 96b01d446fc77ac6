package view

// Unchecked says that the gates passed with a file broken. The caller quotes its name.
func Unchecked(name string) string {
	return "Nothing reads " + name + ": we broke it on purpose, and the gates stayed green."
}

// UncheckedCauses are the usual reasons for that, and the remedy.
const UncheckedCauses = "likely causes: no test imports it; a gate's settings leave it out; a gate reads another copy (your checkout, an installed package, an old build); " +
	"a gate hides its exit code; or the gates read only the file that it becomes. Add a --gate that checks {file}"
