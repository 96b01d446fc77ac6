package finding

import "strings"

// Crash says how a known tool broke down, if its output shows that. One that stopped at an error in the code did not.
func Crash(output string) string {
	for _, stop := range stops {
		if strings.Contains(output, stop.words) && (strings.Contains(stop.reason, "crashed") || strings.Contains(stop.reason, "out of memory")) {
			return stop.reason
		}
	}
	return ""
}
