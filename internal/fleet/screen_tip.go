package fleet

import (
	"sync"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

// suspectAfter is how often in a row a gate that has passed on a worker may fail there before the tip is tried.
const suspectAfter = 3

// setupOnly is the gate that fails only when the set-up does.
var setupOnly = worker.Gate{Command: "true"}

// A tipMemory tells whether a run's tip is red on this worker, with few runs of the gates there.
type tipMemory struct {
	// checking admits one run on the tip at a time, so that the others can use its verdict.
	checking sync.Mutex

	mu sync.Mutex
	// gates are those that have passed here, by command.
	gates map[string]gateHistory
	// red is how the commit redTip failed, until a later tip passes.
	red, redTip string
}

type gateHistory struct {
	// failures is how many screenings in a row it has failed, and greenOn the last tip on which it was seen to pass.
	failures int
	greenOn  string
}

// A tipRun runs gates on the tip, and says how they fail.
type tipRun func([]worker.Gate) (red string, err error)

func (m *machine) tipMemory(run string) *tipMemory {
	memory, _ := m.tips.LoadOrStore(run, &tipMemory{gates: map[string]gateHistory{}})
	return memory.(*tipMemory)
}

// passed notes gates that passed in a screening.
func (t *tipMemory) passed(gates []worker.Gate) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, g := range gates {
		t.gates[g.Command] = gateHistory{greenOn: t.gates[g.Command].greenOn}
	}
}

// failed notes that the last of gates failed in a screening. If that may be this worker's fault, it tries the tip.
func (t *tipMemory) failed(tip string, gates []worker.Gate, run tipRun) (red string, err error) {
	command := gates[len(gates)-1].Command
	return t.check(tip, gates, run, func() bool {
		h, hasPassed := t.gates[command]
		if h.failures++; hasPassed {
			t.gates[command] = h
		}
		return h.greenOn != tip && (!hasPassed || h.failures >= suspectAfter)
	})
}

// recheck comes before a screening. A worker that was red tries each new tip, and screens again once one passes.
func (t *tipMemory) recheck(tip string, gates []worker.Gate, run tipRun) (red string, err error) {
	if len(gates) == 0 {
		gates = []worker.Gate{setupOnly}
	}
	t.mu.Lock()
	wasRed := t.red != ""
	t.mu.Unlock()
	if !wasRed {
		return "", nil
	}
	return t.check(tip, gates, run, func() bool { return t.red != "" })
}

// check runs gates on the tip if that is needed, unless it is known to be red. needed is called with mu held.
func (t *tipMemory) check(tip string, gates []worker.Gate, run tipRun, needed func() bool) (red string, err error) {
	t.checking.Lock()
	defer t.checking.Unlock()
	t.mu.Lock()
	if t.redTip == tip {
		red = t.red
	}
	runs := red == "" && needed()
	t.mu.Unlock()
	if !runs {
		return red, nil
	}
	if red, err = run(gates); err != nil {
		return "", err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.red, t.redTip = red, tip; red == "" {
		for _, g := range gates {
			t.gates[g.Command] = gateHistory{greenOn: tip}
		}
	}
	return red, nil
}
