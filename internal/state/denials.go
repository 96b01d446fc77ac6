package state

import "strings"

// SplitDenials parts a reason that tells of f into what went wrong and what the agent was denied, as in "denied Bash make". f may be nil.
func (f *Failure) SplitDenials(reason string) (wrong string, denials []string) {
	if f == nil || len(f.Denied) == 0 {
		return reason, nil
	}
	parts := strings.Split(reason, "; denied ")
	for _, part := range parts[1:] {
		denials = append(denials, "denied "+part)
	}
	return parts[0], denials
}
