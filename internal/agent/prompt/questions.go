package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// maxDecisionBytes bounds what a prompt repeats of the answers that other units got.
const maxDecisionBytes = 32 << 10

// Questions are what has passed between the agents and the user.
type Questions struct {
	// A model either MayAsk or MustDecide. A command does neither.
	MayAsk, MustDecide bool
	// Unanswered is what the unit last asked, if it got no answer.
	Unanswered string
	// Decisions are oldest first.
	Decisions []Decision
}

// A Decision is the user's answer to a unit's question.
type Decision struct{ Unit, Question, Answer string }

func (q Questions) rule() string {
	switch {
	case q.MayAsk:
		return "Ask the user only where a wrong guess would be costly, and neither the task nor the code has the answer: do what you can first, then end your answer with " +
			"one line that begins with `QUESTION:` and can be understood by itself. Your edits are kept, and an agent carries on once there is an answer, which may take hours."
	case q.MustDecide:
		return "Nobody is there to answer questions. Where something is open, decide it yourself, and say what you assumed on a line that begins with `NOTE:`."
	}
	return "Nobody is there to answer questions."
}

// decisions has all those of the unit, and the latest of the others'. One that was given to many is told once.
func (q Questions) decisions(unit string) string {
	var items []string
	told, room, leftOut := map[Decision]bool{}, maxDecisionBytes, 0
	for _, d := range q.Decisions {
		if d.Unit == unit {
			told[Decision{Question: d.Question, Answer: d.Answer}] = true
		}
	}
	for _, d := range slices.Backward(q.Decisions) {
		who := "your unit"
		if d.Unit != unit {
			same := Decision{Question: d.Question, Answer: d.Answer}
			if told[same] {
				continue
			}
			if told[same], room = true, room-len(d.Question)-len(d.Answer); room < 0 {
				leftOut++
				continue
			}
			who = text.Name(d.Unit)
		}
		items = append(items, fmt.Sprintf("Asked for %s: %s\n  Answer: %s", who, d.Question, strings.ReplaceAll(d.Answer, "\n", "\n  ")))
	}
	if len(items) == 0 {
		return ""
	}
	slices.Reverse(items)
	s := "The user has answered these questions. Follow the answers wherever they apply, even over the task; of two that differ, the later holds.\n\n" + bullets(items)
	if leftOut > 0 {
		s += "\nLeft out for length: " + text.Count(leftOut, "earlier answer") + " to other units.\n"
	}
	return s
}

func (q Questions) write(w *writer, unit string) {
	w.section("Decisions", q.decisions(unit))
	if q.Unanswered != "" {
		w.section("A question that got no answer", "An earlier attempt at your unit asked: "+q.Unanswered+"\n\nIf nothing here settles it, decide it yourself, and say so on a line that begins with `NOTE:`.")
	}
}

// claim is for the verifier, which would otherwise refute what the user has asked for.
func (q Questions) claim(unit string) string {
	if decisions := q.decisions(unit); decisions != "" {
		return "\n\n" + strings.TrimSpace(decisions)
	}
	return ""
}
