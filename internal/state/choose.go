package state

import (
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Choose is Select for the units that are still in the plan.
func (r *Run) Choose(names []string, dir string) ([]*Unit, error) {
	units, err := r.Select(names, dir)
	for _, u := range units {
		if r.Unit(u.ID) == nil {
			return nil, fmt.Errorf("%s has been removed from the plan; put it back to run it", text.Name(u.ID))
		}
	}
	return units, err
}
