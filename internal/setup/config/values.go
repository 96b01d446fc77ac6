package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Price is dollars per million input and output tokens, as in "3,15".
type Price string

// Dollars returns zeros for an empty price.
func (p Price) Dollars() (input, output float64) {
	in, out, _ := strings.Cut(strings.NewReplacer("/", ",", ":", ",", "$", "", " ", "").Replace(string(p)), ",")
	input, inErr := strconv.ParseFloat(in, 64)
	output, outErr := strconv.ParseFloat(out, 64)
	if inErr != nil || outErr != nil || !(input >= 0 && output >= 0) || math.IsInf(input+output, 0) {
		return 0, 0
	}
	return input, output
}

func (p Price) check() error {
	if input, output := p.Dollars(); p != "" && input+output == 0 {
		return fmt.Errorf("must be the dollars per million input and output tokens, such as 3,15 or 1.25,10, not %q", p)
	}
	return nil
}

// A Rate is a number per hour, minute or second, as in "60/h".
type Rate string

// Per returns zeros for an empty rate.
func (r Rate) Per() (n int, period time.Duration) {
	count, unit, _ := strings.Cut(string(r), "/")
	n, err := strconv.Atoi(count)
	period = map[string]time.Duration{"h": time.Hour, "m": time.Minute, "s": time.Second}[unit]
	if err != nil || n <= 0 || period == 0 {
		return 0, 0
	}
	return n, period
}

func (r Rate) check() error {
	if n, _ := r.Per(); r != "" && n == 0 {
		return fmt.Errorf("must be a number of starts per hour or minute, such as 60/h or 2/m, not %q", r)
	}
	return nil
}

// Command returns the shell command that is the agent, if one is, and its setting's key.
func (c Common) Command() (command, key string) {
	if c.ModelCmd != "" {
		return c.ModelCmd, "model-cmd"
	}
	return c.AgentCmd, "agent-cmd"
}

// Models is the ladder that --model names, cheapest first.
func (c Common) Models() []string {
	return strings.FieldsFunc(c.Model, func(r rune) bool { return r == ',' || r == ' ' })
}
