package agent

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var ampCLI = cli{
	name: "amp", install: "npm install -g @ampcode/cli", newDriver: newAmp,
	validate: validateAmp, payer: ampPayer,
}

// amp drives Amp. It talks only to its own service, so its events follow
// its documentation. Only the rules have met the real program, in its tester.
type amp struct {
	attempt
	lines jsonLines

	started bool
	calls   map[string]claudeBlock // uses of tools that have no result yet, by id
	totals  Usage
	result  *claudeEvent
}

func newAmp(a attempt) driver {
	d := &amp{attempt: a, calls: map[string]claudeBlock{}}
	d.lines.handle = d.read
	return d
}

func validateAmp(o Options) error {
	if err := refuseConfinement("amp", o); err != nil {
		return err
	}
	if o.Model != "" && !slices.Contains([]string{"low", "medium", "high", "ultra"}, o.Model) {
		return fmt.Errorf("amp has modes, not models: give --model low, medium, high or ultra, not %q", o.Model)
	}
	_, err := ampUserSettings()
	return err
}

func ampPayer(string) string {
	if os.Getenv("AMP_API_KEY") != "" {
		return "the Amp account of the key in AMP_API_KEY"
	}
	return "the account that amp is logged in to"
}

func (d *amp) spec() proc.Spec {
	args := []string{"amp", "--stream-json", "--no-ide", "--settings-file", d.scratchFile("settings.json", d.settings())}
	if d.Model != "" {
		args = append(args, "-m", d.Model)
	}
	// -x comes last: it would take a word after it for the prompt.
	args = append(append(args, d.Args...), "-x")
	return proc.Spec{Args: args, Stdin: d.Prompt, Stdout: io.MultiWriter(d.Raw, &d.lines)}
}

func (d *amp) read(line []byte) {
	var e claudeEvent
	if !d.decodeEvent(line, &e) {
		return
	}
	d.started = true
	switch e.Type {
	case "assistant":
		d.turn()
		e.Message.Usage.addTo(&d.totals)
		d.used(d.totals)
		for _, block := range e.Message.Content {
			d.narrateBlock(block)
			d.calls[block.ID] = block
		}
	case "user":
		for _, block := range e.Message.Content {
			if block.Type == "tool_result" { // Its text is our own prompt.
				d.narrateBlock(block)
				d.toolEnded(block)
			}
		}
	case "result":
		d.result = &e
		d.concluded()
	}
}

func (d *amp) toolEnded(result claudeBlock) {
	call, ok := d.calls[result.ToolUseID]
	delete(d.calls, result.ToolUseID)
	if !ok || !result.IsError || !strings.Contains(result.Content, ampRejection) {
		return
	}
	flag := d.levelFlag()
	if ampShells[call.Name] != "" {
		flag = d.commandFlag(call.Input.subject())
	}
	d.deny(Denial{Action: d.describe(call.Name, call.Input.subject()), Flag: flag})
}

// Amp documents no codes for its failures, so these go by the words of its error.
var (
	ampLoggedOut = regexp.MustCompile(`(?i)\b401\b|unauthorized|api key|amp login|not logged in`)
	ampUnpaid    = regexp.MustCompile(`(?i)\b402\b|out of credits|insufficient credit|credit balance`)
	ampThrottled = regexp.MustCompile(`(?i)\b(429|50[0234]|529)\b|rate.?limit|overloaded|network|ECONN|ENOTFOUND|fetch failed`)
)

func (d *amp) report(exit proc.Exit, stderr string) Report {
	d.lines.flush()
	if d.result != nil && !d.result.IsError {
		return finished(d.result.Result)
	}
	var r Report
	r.Ending, r.Reason = d.classifyFailure(exit, stderr)
	return r
}

func (d *amp) classifyFailure(exit proc.Exit, stderr string) (Ending, string) {
	if ending, reason, ok := d.cutShort(exit); ok {
		return ending, reason
	}
	var message string
	switch {
	case d.result != nil:
		message = cmp.Or(d.result.Error, d.result.Subtype)
	case !d.started && exit.Code > 0 && exit.Code < 128:
		message = withDetail("failed at its start", stderr)
	default:
		return Failed, withDetail(fmt.Sprintf("amp exited %d without a result", exit.Code), text.Tail(stderr, 1, maxReason))
	}
	if ending, reason, ok := accountTrouble("amp", message); ok {
		return ending, reason
	}
	switch {
	case ampLoggedOut.MatchString(message):
		return refusal("amp", message, "log in with `amp login`, or check AMP_API_KEY")
	case ampUnpaid.MatchString(message):
		return refusal("amp", message, "add credit to the Amp account")
	case ampThrottled.MatchString(message):
		return Throttled, withDetail("amp", message)
	case !d.started:
		return refusal("amp", message, "see that `amp -x hello` works, and update amp if it is old")
	}
	return Failed, withDetail("amp failed", message)
}
