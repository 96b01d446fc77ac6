package run

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
)

// Screen leaves every offer to the landing.
func (m *queueMerger) Screen(_ context.Context, s Screening) (screened sched.Screened, _ error) {
	for _, o := range s.Offers {
		screened.Aside = append(screened.Aside, o.Request.Unit)
	}
	return screened, nil
}
