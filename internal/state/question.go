package state

import "time"

// An Answer is the user's, to a unit's open question.
type Answer struct {
	Unit string `json:"unit"`
	// Key is that of the attempt which asked, so that an answer cannot reach a later question.
	Key  string `json:"key"`
	Text string `json:"text"`
}

// A Decision is a question that has been answered.
type Decision struct {
	Answer
	Question string
	Time     time.Time
}

// Awaits reports whether a is for a question that is still open.
func (r *Run) Awaits(a Answer) bool {
	u := r.byID[a.Unit]
	return u != nil && u.State == Asking && u.Last() != nil && u.Last().Key == a.Key
}

func (r *Run) answer(a Answer) {
	if u := r.byID[a.Unit]; u != nil {
		r.Decisions, u.Question = append(r.Decisions, Decision{a, u.Question, r.Updated}), ""
	}
}

// noteQuestion remembers what a move means for the unit's questions.
func (u *Unit) noteQuestion(m Move) {
	switch {
	case m.To == Asking:
		u.Questions++
	case m.Fresh && m.Renew, m.To == Landed:
		u.Question, u.Questions = "", 0
	}
}
