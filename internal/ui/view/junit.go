package view

import (
	"encoding/xml"
	"fmt"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

type junitCounts struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Output  string `xml:",chardata"`
}

// JUnit is the run as a test suite with a case for each unit. Landed units pass,
// failed ones fail, and the rest are skipped, with their state as the message.
func JUnit(r *state.Run, o ReportOptions) ([]byte, error) {
	scrub := o.scrubber()
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
	suite := junitSuite{Name: scrub(r.Branch)}
	var total time.Duration
	for _, u := range r.Units {
		var took time.Duration
		for _, a := range u.History {
			took += max(0, a.Ended.Sub(a.Started)) // an open attempt has no end
		}
		c := junitCase{Name: scrub(text.Name(u.ID)), Class: suite.Name, Time: seconds(took)}
		switch u.State {
		case state.Landed:
		case state.Failed:
			if c.Failure = (&junitMessage{Message: scrub(u.Reason)}); u.Failure != nil {
				c.Failure.Output = scrub(u.Failure.Output)
			}
			suite.Failures++
		case state.Pending, state.Running, state.Asking, state.Queued, state.Skipped, state.Unchanged, state.Blocked, state.Abandoned:
			if c.Skipped = (&junitMessage{Message: string(u.State)}); u.Reason != "" {
				c.Skipped.Message += ": " + scrub(u.Reason)
			}
			suite.Skipped++
		}
		suite.Cases, total = append(suite.Cases, c), total+took
	}
	suite.Tests, suite.Time = len(suite.Cases), seconds(total)
	content, err := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, content), err
}
