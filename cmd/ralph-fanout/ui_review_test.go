//go:build browser

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// deep is a directory whose name is wider than the list.
const deep = "src/packages/storefront-web/application/components/checkout/payment-methods/credit-card/validation/rules/"

// In this run, wait.js waits for the file "go", and noisy.js fails at the end of a long output.
const reviewRun = `
-- repo/` + deep + `huge.js --
-- repo/` + deep + "cafe\u0301.js --" + `
-- repo/` + deep + `ends.js --
one
-- repo/` + deep + `noisy.js --
-- repo/` + deep + `wait.js --
-- model.sh --
case $RALPH_UNIT in
*huge.js) seq 20000 > "$RALPH_UNIT"; mkdir 'src/plan b'; echo x > 'src/plan b/x.js'; echo y > 'src/z"é".js' ;;
*ends.js) printf 'one\r\n' > "$RALPH_UNIT" ;;
*noisy.js) echo bad >> "$WORK/tries"; echo "bad $(grep -c . "$WORK/tries")" > "$RALPH_UNIT" ;;
*wait.js) until [ -e "$WORK/go" ]; do sleep 0.05; done; echo done > "$RALPH_UNIT" ;;
*) seq 300 > "$RALPH_UNIT" ;;
esac
-- repo/.gitattributes --
* -text
-- gate --
grep -rqs bad src || exit 0
seq -f 'ok line %g' 300
echo "Error: expected 41 items in 'shoppingBasket' but $(printf 'far too many %.0s' $(seq 12))were there"
exit 1
`

// isOpen waits for the panel of a file in deep.
func (b tab) isOpen(file string) { b.t.Helper(); b.shows("#unit[open] #unit-name", deep+file) }

// drawn waits until what the page holds is on the screen.
func (b tab) drawn() {
	b.t.Helper()
	eval[chromedp.Void](b, `new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame)).then(() => {})`)
}

func (b tab) closePanel() {
	b.t.Helper()
	b.press(kb.Escape)
	b.until(`!unit.open && !location.hash.includes("unit=")`)
}

// find types a new search, and at once opens the first match.
func (b tab) find(search string) {
	b.t.Helper()
	b.press("/" + kb.Backspace + search + kb.Enter + kb.Enter) // chromedp types a key even if the page has taken it
}

// endIsVisible checks that nothing covers or clips the last character of each element that selector matches.
func (b tab) endIsVisible(selector string) {
	b.t.Helper()
	hidden := eval[[]string](b, fmt.Sprintf(`(() => {
		const all = [...document.querySelectorAll(%q)];
		return !all.length ? ["no such element"] : all.filter((e) => {
			const range = new Range();
			range.setStart(e.lastChild, e.lastChild.length - 1);
			range.setEndAfter(e.lastChild);
			const { x, y, width, height } = range.getClientRects()[0];
			return document.elementFromPoint(x + width / 2, y + height / 2) !== e;
		}).map((e) => e.textContent);
	})()`, selector))
	if len(hidden) > 0 {
		b.t.Errorf("%s: the end is hidden of %q", selector, hidden)
	}
}

func TestBrowserReviewsARun(t *testing.T) {
	page := newTab(t)
	w := newWorld(t, scenario{files: reviewRun}, toolDir(t))
	driver := w.background("migrate", "src/**/*.js", "--prompt", "Change it.", "--json", "--agent", "claude", "--gate", `sh "$WORK/gate"`,
		"--canary", "0", "--attempts", "1", "--branch", "feature")
	w.await(driver, `wait.js","state":"running"`)
	url := w.serve().url
	page.visit(url)
	part := func(name string, check func(b tab)) { t.Run(name, func(t *testing.T) { check(tab{t, page.ctx}) }) }

	part("rows stay under the pointer, and a double click opens", func(b tab) {
		b.shows("#filters", "landed 3")
		b.shows("#filters", "failed 1")
		at := eval[[]float64](b, `(({ x, y }) => [x + 200, y + 13])(rows.getBoundingClientRect())`)
		b.do(chromedp.MouseEvent("mouseMoved", at[0], at[1]))
		// A hand is never quite still, and a pointer that rests lets the rows go.
		hand := eval[int](b, `setInterval(() => list.matches(":hover") && list.dispatchEvent(new PointerEvent("pointermove")), 500)`)
		defer eval[chromedp.Void](b, fmt.Sprintf("clearInterval(%d)", hand))
		w.must(os.WriteFile(filepath.Join(w.work, "go"), nil, 0o644))
		b.shows("#headline", "Finished")
		b.shows("#columns", "rows held in place")
		b.do(chromedp.MouseClickXY(at[0], at[1]))
		b.isOpen("wait.js")
		b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
		b.shows(".diff .add span", "done")
		b.drawn()
		b.has("#unit[open]", 1)
		b.do(chromedp.MouseClickXY(5, 5))
		b.until(`!unit.open && !location.hash && rows.firstChild.dataset.state === "failed"`)
	})
	_ = driver.Wait() // a unit has failed
	w.run("LC_ALL=C", "ralph-fanout", "retry", deep+"noisy.js")

	part("names and examples are not cut", func(b tab) {
		b.shows("#rows [data-state=failed]", "expected 41 items")
		b.endIsVisible("#rows bdi")
		b.until(`document.querySelector("#failures pre").textContent.startsWith("Error: ")`)
		b.until(`[...document.querySelectorAll("#failures pre")].filter((e) => e.scrollHeight === e.clientHeight && e.scrollWidth === e.clientWidth).length`)
	})
	part("one key goes on, keys scroll, and what is read is marked", func(b tab) {
		b.find("ends")
		b.shows(".diff", "Line ends change from LF to CRLF.")
		b.closePanel()
		b.find("")
		b.isOpen("noisy.js")
		b.shows("#moves", "Mark unread")
		b.press("j")
		b.shows(".diff .add:last-child span", "300")
		b.drawn()
		b.press(kb.PageDown)
		b.until(`panel.scrollTop > 500`)
		b.press("j")
		b.shows("#moves", "3 of 5Mark unread")
		b.press(kb.ArrowRight)
		b.shows("#tabs [aria-selected=true]", "Output")
		b.press("mk")
		b.isOpen("cafe\u0301.js")
		b.shows("#tabs [aria-selected=true]", "Output")
		b.closePanel()
		b.do(chromedp.Reload())
		b.shows("#filters", "unread 2")
		b.has("#rows small", 3)
		b.find("")
		b.isOpen("noisy.js")
		b.press("n")
		b.isOpen("ends.js")
		b.closePanel()
	})
	part("a search finds errors and accents, and shows its first match", func(b tab) {
		b.find("café")
		b.isOpen("cafe\u0301.js")
		b.closePanel()
		eval[chromedp.Void](b, `void (list.style.flex = "0 0 52px")`)
		b.press("/" + kb.Backspace + kb.Enter + kb.End)
		b.until(`list.scrollTop > 0`)
		b.find("js")
		b.isOpen("noisy.js")
		b.until(`list.scrollTop === 0`)
		b.closePanel()
		b.find("BASK 299")
		b.isOpen("noisy.js")
		b.shows("#columns", "1 of 5")
	})
	part("attempts are in order, each with its own diff, and the error comes first", func(b tab) {
		b.shows(".attempts button > :first-child", "1. Attempt 1|2. Attempt 1")
		b.has(".attempts time", 2)
		b.shows("#panel > :first-child", "Error: expected 41 items")
		b.press(kb.ArrowRight)
		b.shows(".diff .add span", "bad 2")
		b.click(".attempts button:first-child")
		b.shows(".diff .add span", "bad 1")
		b.shows(".caption", "As the attempt of ")
	})
	part("the address holds the view, and Back undoes a step", func(b tab) {
		b.visit(url + "&again")
		b.click("#filters [data-key=landed]")
		b.until(`location.hash === "#state=landed"`)
		b.click("#theme")
		b.find("wait")
		for range 2 {
			b.isOpen("wait.js")
			b.closePanel()
			b.press(kb.Enter)
		}
		b.shows(".diff", "done")
		b.press(kb.ArrowLeft)
		b.until(`location.hash.includes("tab=Prompt")`)
		b.do(chromedp.Reload())
		b.shows("#unit[open] #panel", "Change it.")
		b.shows("#theme, #filters [aria-pressed=true]", "Theme: light|✓landed 4")
		for _, then := range []string{`!unit.open && search.value === "wait"`, `search.value === "" && rows.children.length === 4`, `rows.children.length === 5`} {
			eval[chromedp.Void](b, `history.back()`)
			b.until(then)
		}
		eval[chromedp.Void](b, `void (location.hash = "unit=gone")`)
		b.shows("#unit[open] #panel", "no unit of this name")
		b.closePanel()
	})
	part("a huge diff lays out only what is in sight", func(b tab) {
		b.find("huge")
		b.shows(".diff .add:last-child span", "20000")
		b.shows(".diff nav", "src/plan b/x.js")
		b.until(`[...document.querySelectorAll(".diff .line")].filter((e) => e.checkVisibility({ contentVisibilityAuto: true })).length < 1000`)
	})
	part("a saved diff names every file, also on a phone", func(b tab) {
		b.do(chromedp.EmulateViewport(390, 800))
		b.visit(w.save() + "#unit=" + deep + "huge.js")
		b.shows(".diff h3", strings.Join([]string{deep + "huge.js", "src/plan b/x.js", `src/z"é".js`}, "|"))
		b.shows(".diff .omitted", "left out; see ralph-fanout diff")
		b.press("kkk")
		b.isOpen("noisy.js")
		b.endIsVisible("#unit-name bdi")
		b.until(`panel.clientHeight > innerHeight / 2 && document.documentElement.scrollWidth === 390`)
	})
}
