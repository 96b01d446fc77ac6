package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

var (
	objectID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	// A trailer of ours would pass another unit off as landed.
	ownTrailer = regexp.MustCompile(`(?im)^\s*Ralph-(Unit|Run)\s*:.*$`)
)

// receive turns a reply that has been fetched into a result, believing as little
// of it as it can. Without an outcome, the error is why the reply is no good.
func (r *Runner) receive(ctx context.Context, request worker.Request, got activityResult) (worker.Result, error) {
	if !objectID.MatchString(got.Commit) {
		return worker.Result{}, errors.New("it names no commit")
	}
	var answer reply
	content, err := r.Repo.ReadAtMost(ctx, got.Commit+":"+replyFile, maxReply)
	if err != nil {
		return worker.Result{}, err
	}
	if err := json.Unmarshal(content, &answer); err != nil {
		return worker.Result{}, err
	}
	result, err := sanitizeResult(answer.Result, time.Since(answer.Ended))
	if err != nil {
		return worker.Result{}, err
	}
	result.Machine = machineName(got.Machine)
	if err := r.saveLogs(ctx, request, got); err != nil {
		return worker.Result{}, err
	}
	if work := answer.Result.Commit; work != "" {
		if err := r.adopt(ctx, request, work, &result); err != nil {
			return worker.Result{}, err
		}
	}
	if err := r.checkOutcome(ctx, request, &result); err != nil {
		return worker.Result{}, err
	}
	if answer.Error != "" {
		result.Outcome = worker.Interrupted
		return result, fmt.Errorf("on the worker %s: %s", result.Machine, block(answer.Error, 4000))
	}
	return result, nil
}

func (r *Runner) saveLogs(ctx context.Context, request worker.Request, got activityResult) error {
	key := request.Key
	for name, path := range map[string]string{logFile: r.Logs.Log(key), promptFile: r.Logs.Prompt(key), streamFile: r.Logs.Raw(key)} {
		content, err := r.Repo.ReadAtMost(ctx, got.Commit+":"+name, maxLog)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if name == logFile {
			content = fmt.Appendf(nil, "On the worker %s.\n%s", machineName(got.Machine), text.Clean(string(content)))
		}
		if err := os.WriteFile(path, []byte(secret.Mask(string(content))), 0o600); err != nil {
			return err
		}
	}
	if _, err := r.Repo.ReadAtMost(ctx, got.Commit+":"+patchFile, maxLog); err != nil {
		return nil // nearly always absent, and only ever shown to the user
	}
	return r.Repo.SetRef(ctx, worktree.StrandedRef(request.Ref), got.Commit+":"+patchFile)
}

// adopt makes a commit of our own out of the worker's tree, and keeps it.
func (r *Runner) adopt(ctx context.Context, request worker.Request, work string, result *worker.Result) error {
	if !objectID.MatchString(work) {
		return errors.New("its work is no commit")
	}
	if _, err := r.Repo.ReadAtMost(ctx, work, maxReply); err != nil {
		return err
	}
	theirs, err := r.Repo.ReadCommit(ctx, work)
	if err != nil {
		return err
	}
	if theirs.Parent != request.Base {
		fail(result, "the work is not on the commit that the attempt began on: stay on the commit that the worktree starts on")
		return nil
	}
	base, err := r.Repo.ReadCommit(ctx, request.Base)
	if err != nil {
		return err
	}
	ours := git.Commit{Parent: request.Base, Message: git.WorkMessage}
	if request.Checks.Hooks {
		ours.Message = block(ownTrailer.ReplaceAllString(text.Clean(theirs.Message), ""), 64<<10)
	}
	if ours.Tree, err = r.Repo.RestorePaths(ctx, theirs.Tree, base.Tree, request.Dropped()); err != nil {
		return err
	}
	if result.Commit, err = r.Repo.WriteCommit(ctx, ours); err != nil {
		return err
	}
	changes, err := r.Repo.Changes(ctx, request.Base, result.Commit)
	if err != nil {
		return err
	}
	result.Paths = git.Paths(changes)
	return r.Repo.SetRef(ctx, request.Ref, result.Commit)
}

// checkOutcome tests the claims that the merger would never get to see.
func (r *Runner) checkOutcome(ctx context.Context, request worker.Request, result *worker.Result) (err error) {
	checks := request.Checks
	switch result.Outcome {
	case worker.Passed:
		if result.Commit == "" {
			return errors.New("it passed without any work")
		}
		if checks.Detect {
			result.Found, _, err = detect.Gates(func(name string) ([]byte, error) { return r.Repo.Read(ctx, result.Commit+":"+name) }, "")
		}
		return err
	case worker.Skipped:
		if !request.SkipIfDone || checks.DoneWhen == "" {
			return errors.New("it skipped a unit that may not be skipped")
		}
	case worker.Unchanged:
		if request.MustChange {
			return errors.New("it left unchanged a unit that must change")
		}
	case worker.Failed, worker.Asked, worker.Interrupted, worker.Refused, worker.Limited, worker.Throttled, worker.Overage, worker.OverBudget:
		return nil
	}
	if checks.DoneWhen == "" {
		return nil
	}
	gates, violation, err := r.Local.Inspect(ctx, request, request.Base)
	if err != nil || violation != "" {
		fail(result, violation)
		return err
	}
	r.checking.Lock()
	defer r.checking.Unlock()
	gates[0].Label = "done-when"
	failure, err := r.Local.RunHook(ctx, worker.Hook{Commit: request.Base, Gate: gates[0], Timeout: checks.Timeout})
	if failure != nil {
		fail(result, fmt.Sprintf("the worker %s found nothing to do, but here %s", result.Machine, failure.Reason))
		result.Failure.Output = failure.Output
	}
	return err
}

func fail(result *worker.Result, reason string) {
	result.Outcome, result.AgentDone, result.Unclaimed, result.Failure = worker.Failed, false, false, worker.Failure{Reason: reason}
}
