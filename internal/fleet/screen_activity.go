package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// screen is the activity that fetches a screening and runs it.
func (m *machine) screen(task context.Context, cl *clone, t activityInput) (screenResult, error) {
	if err := m.checkInput(cl, t); err != nil {
		return screenResult{}, err
	}
	h := m.startHeartbeat(task)
	defer h.stop()
	j, err := readJob[screenJob](h.work, m, cl, t)
	if err != nil {
		return screenResult{}, err
	}
	got, err := m.runScreening(h.work, cl, t.ID, j)
	if err != nil {
		m.Logf("screening %.8s: %v", j.Commit, err)
		return got, fmt.Errorf("on the worker %s: %w", m.Name, err)
	}
	got.Machine = m.Name
	return got, nil
}

func (m *machine) runScreening(ctx context.Context, cl *clone, key string, j screenJob) (got screenResult, err error) {
	select {
	case m.slots <- struct{}{}:
		defer func() { <-m.slots }()
	case <-ctx.Done():
		return got, ctx.Err()
	}
	local, release, err := cl.runner(context.WithoutCancel(ctx), j.Provision)
	if err != nil {
		return got, err
	}
	defer release()
	gates, remove, err := cl.writePrompts(key, j)
	defer remove()
	if err != nil {
		return got, err
	}
	// green are those of the gates that the tip is known to pass. A ratchet passes there by definition.
	green := func(upTo int) (known []worker.Gate) {
		for i, g := range gates[:upTo] {
			if j.Gates[i].Green && !g.Ratchet {
				known = append(known, g)
			}
		}
		return known
	}
	memory := m.tipMemory(j.Run)
	onTip := func(gates []worker.Gate) (string, error) { return m.runOnTip(ctx, local, j, gates) }
	if got.RedTip, err = memory.recheck(j.Tip, green(len(gates)), onTip); got.RedTip != "" || err != nil {
		return got, err
	}

	report, err := local.RunGates(ctx, worker.GateRequest{Commit: j.Commit, Base: j.Tip, Gates: gates, Timeout: j.Timeout,
		Reruns:   &worker.Reruns{Later: true, Flaky: j.Flaky, Needs: j.Needs, Serial: j.Serial},
		Ratchets: each(j.Ratchets, func(r ratchetRecord) worker.Ratchet { return worker.Ratchet(r) })}, worker.GateWatcher{})
	if err != nil || ctx.Err() != nil {
		return got, cmp.Or(err, ctx.Err())
	}
	passed, failure := report.FirstFailure()
	memory.passed(green(passed))
	got.Failed, got.Took = failure != nil, each(report.Verdicts, func(v worker.Verdict) time.Duration { return v.Took })
	for i, path := range j.Paths {
		if failure != nil && strings.Contains(failure.Output, path) {
			got.Named = append(got.Named, i)
		}
	}
	if report.Setup != nil { // which counts as the first gate's failure
		got.Took = []time.Duration{0}
		got.RedTip, err = memory.failed(j.Tip, []worker.Gate{setupOnly}, onTip)
	} else if memory.passed([]worker.Gate{setupOnly}); failure != nil && len(green(passed+1)) > len(green(passed)) {
		got.RedTip, err = memory.failed(j.Tip, green(passed+1), onTip)
	}
	if failure == nil {
		m.Logf("screening %.8s: passed", j.Commit)
	} else if got.RedTip == "" {
		m.Logf("screening %.8s: %s", j.Commit, text.Line(failure.Reason))
	}
	return got, err
}

// runOnTip says how gates fail on the tip itself, if they do.
func (m *machine) runOnTip(ctx context.Context, local *worker.Local, j screenJob, gates []worker.Gate) (red string, err error) {
	report, err := local.RunGates(ctx, worker.GateRequest{Commit: j.Tip, Gates: gates, Timeout: j.Timeout, Reruns: &worker.Reruns{Serial: j.Serial}}, worker.GateWatcher{})
	passed, failure := report.FirstFailure()
	if err != nil || ctx.Err() != nil || failure == nil {
		return "", cmp.Or(err, ctx.Err())
	}
	m.Logf("This worker screens nothing, since the branch itself (%.8s) is red here: %s", j.Tip,
		strings.TrimSpace(text.Line(failure.Reason)+"\n"+text.Tail(text.Clean(failure.Output), 20, 2000)))
	if report.Setup != nil {
		return "its set-up fails", nil
	}
	return gate.Gate(gates[passed]).Name() + " fails", nil
}

// writePrompts returns a job's gates, with their prompts in files of this machine until remove is called.
func (c *clone) writePrompts(key string, j screenJob) (gates []worker.Gate, remove func(), err error) {
	var paths []string
	remove = func() {
		for _, path := range paths {
			_ = os.Remove(path)
		}
	}
	for i, prompt := range j.Prompts {
		paths = append(paths, c.logs.Prompt(fmt.Sprintf("%s-%d", key, i)))
		if err := os.WriteFile(paths[i], []byte(prompt), 0o600); err != nil {
			return nil, remove, err
		}
	}
	for _, g := range j.Gates {
		if g.Prompt > 0 && g.Prompt <= len(paths) {
			g.Gate.Env = append(slices.Clone(g.Gate.Env), promptVariable+paths[g.Prompt-1])
		}
		gates = append(gates, worker.Gate(g.Gate))
	}
	return gates, remove, nil
}
