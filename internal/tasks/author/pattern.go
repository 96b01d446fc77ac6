package author

import (
	"regexp"
	"sync"
)

// pattern compiles on first use: together, those over Unicode classes would slow every start of the program.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
