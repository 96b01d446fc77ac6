package main

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"time"
)

// fleetScript starts a server and workers on loopback, and times a run on them in
// milliseconds. What it leaves running ends with it.
const fleetScript = `temporal=$1 port=$2 workers=$3 code=$4
"$temporal" server start-dev --headless --log-level error --ip 127.0.0.1 --port $port > "$TRIAL/server.log" 2>&1 &
git init -q --bare "$TRIAL/remote.git"
until "$temporal" operator namespace describe --address 127.0.0.1:$port --namespace default > /dev/null 2>&1; do sleep 0.2; done
fleet="--temporal 127.0.0.1:$port --remote ../remote.git"
for n in $(seq $workers); do
	HOME=$TRIAL/worker$n "$RALPH" worker $fleet -j 8 > "$TRIAL/worker$n.log" 2>&1 &
	until grep -qs Serving "$TRIAL/worker$n.log"; do sleep 0.1; done
done
now() { perl -MTime::HiRes=time -e 'printf "%d", 1000 * time'; }
shift 4
start=$(now)
"$RALPH" "$@" $fleet -j $((8 * workers)) --branch feature > "$TRIAL/run.log" 2>&1
[ $? = $code ] || { cat "$TRIAL/run.log"; exit 1; }
echo $(($(now) - start))`

// onFleet times ralph-fanout, which must exit with code, on so many workers of -j 8.
func (t trial) onFleet(workers, code int, args ...string) time.Duration {
	result := t.time(10*time.Minute, fleetScript, append([]string{t.temporal, freePort(), strconv.Itoa(workers), strconv.Itoa(code)}, args...)...)
	ms, err := strconv.Atoi(result.output)
	if err != nil {
		must(fmt.Errorf("the run on %d workers did not finish:\n%s", workers, result.output))
	}
	return time.Duration(ms) * time.Millisecond
}

func (l *lab) hasTemporal() bool {
	_, err := os.Stat(l.temporal)
	return err == nil
}

func (l *lab) fleet() []row {
	if !l.hasTemporal() {
		return nil
	}
	const units, each = 96, 5 * time.Second
	on := func(workers int) (took, overhead time.Duration) {
		took = median(l, func() time.Duration {
			t := l.withFiles(200)
			defer t.expectEdits(units)
			return t.onFleet(workers, 0, "migrate", "src/**", "--limit", strconv.Itoa(units),
				"--canary", "0", "--gate", "test -d src", "--agent-cmd", fmt.Sprintf("sleep %g; echo EDITED >> {file}", each.Seconds()))
		})
		// What a unit holds its slot for, beyond its agent.
		return took, took/time.Duration(units/(8*workers)) - each
	}
	one, oneOver := on(1)
	four, fourOver := on(4)
	ratio := one.Seconds() / four.Seconds()
	return []row{
		{"Fleet, 96 units with a 5 s agent: four workers of `-j 8` against one", "at least 3 times sooner",
			fmt.Sprintf("**%.2f** (%s against %s)", ratio, seconds(four), seconds(one)), ratio >= 3},
		{"Fleet: overhead per unit, cold start included", "", fmt.Sprintf("%s on one worker, %s on four", seconds(oneOver), seconds(fourOver)), true},
	}
}

func freePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
