package worker

import (
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/checklist"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// completeFile is a claim of completion, when the agent writes it.
const completeFile = ".claude/COMPLETE"

// Dropped are the paths that no snapshot takes.
func (r Request) Dropped() []string {
	if r.Iteration == nil {
		return r.Drop
	}
	return append(slices.Clone(r.Drop), r.Iteration.Path, completeFile)
}

// beginIteration gives the worktree the task, and notes any claim that is there already.
func (a *attempt) beginIteration() error {
	it := a.request.Iteration
	if it == nil {
		return nil
	}
	root, err := os.OpenRoot(a.slot.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	a.oldClaimTime = a.claimWritten()
	_ = root.Remove(it.Path) // it may be a link
	return errors.Join(root.MkdirAll(path.Dir(it.Path), 0o755), root.WriteFile(it.Path, []byte(it.Task), 0o644))
}

func (a *attempt) claimWritten() time.Time {
	info, err := os.Lstat(path.Join(a.slot.Dir(), completeFile))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// endIteration reads what the agent ticked, and whether it claims completion.
func (a *attempt) endIteration(answer string) {
	it := a.request.Iteration
	if it == nil {
		return
	}
	ticked := checklist.Ticked(answer)
	if task, ok := a.readFile(it.Path); ok {
		ticked = append(ticked, checklist.Ticked(task)...)
	} else {
		ticked = append(ticked, checklist.Ticked(it.Task)...)
	}
	a.result.Ticked = append([]string{}, checklist.Ticked(checklist.Set(it.Task, ticked))...)
	written := a.claimWritten()
	a.unclaimed = !promises(answer, it.Promise, it.Task) && (written.IsZero() || written.Equal(a.oldClaimTime))
}

// promises reports whether the answer's last line is the claim, and no echo of the task.
func promises(answer, word, task string) bool {
	claim := "<promise>" + word + "</promise>"
	if strings.Trim(agent.LastLine(answer), "*_` ") != claim {
		return false
	}
	task = text.Line(checklist.Set(task, nil))
	return task == claim || !strings.HasSuffix(text.Line(checklist.Set(answer, nil)), task)
}

// readFile reads the start of a plain file that the agent may have replaced with anything.
func (a *attempt) readFile(name string) (string, bool) {
	file, err := os.OpenFile(path.Join(a.slot.Dir(), name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	content, err := io.ReadAll(io.LimitReader(file, maxNotesBytes))
	return text.Decode(content), err == nil
}
