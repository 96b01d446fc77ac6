package finding

// New returns the findings of now that base lacks, in order. Renames maps a path in base to its path now.
func New(base, now []Finding, renames map[string]string) (added []Finding) {
	type identity struct{ file, rule, message, test string }
	known := map[identity]int{}
	for _, f := range base {
		if to, ok := renames[f.File]; ok {
			f.File = to
		}
		known[identity{f.File, f.Rule, f.Message, f.Test}]++
	}
	for _, f := range now {
		id := identity{f.File, f.Rule, f.Message, f.Test}
		if known[id]--; known[id] < 0 {
			added = append(added, f)
		}
	}
	return added
}
