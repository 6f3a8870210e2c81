//go:build integration

package expr

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"terrantula/config/value"
)

// comparedCalls has one call on each line. Some of them are errors.
const comparedCalls = `alltrue([])
alltrue([true, "true"])
alltrue([true, null])
alltrue(toset([true, false]))
alltrue(["x"])
anytrue([])
anytrue([false, null])
anytrue([null, "true"])
setproduct(["b", "a"], [1, "x"])
setproduct(toset(["b", "a"]), [2, 1, 2])
setproduct([], ["a"])
setproduct(["a"])
setproduct({ a = 1 }, ["a"])
transpose({ b = ["1", "2"], a = ["2", 3, "2"], c = [] })
transpose({})
transpose({ a = null })
transpose({ a = [null] })
matchkeys(["a", "b", "c"], ["x", "y", "x"], ["x", "x"])
matchkeys([{ a = 1 }, { a = 2 }], [1, 2], ["2"])
matchkeys([1, 2], [["a"], ["b"]], [["b"]])
matchkeys(["a"], ["x"], [])
matchkeys([], [], ["x"])
matchkeys(["a"], ["x", "y"], ["x"])
matchkeys(["a"], ["x"], [["x"]])
cidrhost("10.12.112.9/20", 268)
cidrhost("10.0.0.0/24", -1)
cidrhost("10.0.0.0/24", -256)
cidrhost("10.0.0.0/24", 256)
cidrhost("10.0.0.0/24", 1.5)
cidrhost("010.001.0.0/24", 1)
cidrhost("fd00:fd12:3456:7890:00a2::/72", 34)
cidrhost("10.0.0.0", 1)
cidrnetmask("172.16.0.0/12")
cidrnetmask("0.0.0.0/0")
cidrnetmask("fd00::/8")
cidrsubnet("172.16.0.0/12", 4, 2)
cidrsubnet("10.1.2.0/24", 0, 0)
cidrsubnet("10.1.2.0/24", 4, 16)
cidrsubnet("10.1.2.0/24", 9, 0)
cidrsubnet("fd00:fd12:3456:7890::/56", 16, 162)
cidrsubnet("fd00::/16", 64, 18446744073709551615)
cidrsubnets("10.1.0.0/16", 4, 4, 8, 4)
cidrsubnets("fd00:fd12:3456:7890::/56", 16, 16, 16, 32)
cidrsubnets("10.1.0.0/16")
cidrsubnets("10.1.0.0/16", 0)
cidrsubnets("10.1.0.0/16", 1, 1, 1)
cidrsubnets("10.1.0.0/16", 17)
cidrsubnets("255.0.0.0/8", 1, 1, 1)
base64encode("Zoë ~?>")
base64decode("Wm/DqyB+Pz4=")
base64decode("Wm8")
base64decode("/w==")
urlencode("a b+c/ë?&=~*")
yamlencode({ b = [1, 0.5, "no", null, { c = true }], a = "x\ny", e = {}, s = toset(["ë"]) })
yamlencode("a")
yamlencode(null)
[md5("Zoë"), sha1("Zoë"), sha256(""), sha512(1)]
[for space in ["dns", "url", "oid", "x500", "743ac3c0-3bf7-4a5b-9e6c-59360447c757"] : uuidv5(space, "Zoë")]
uuidv5("DNS", "a")
[for path in ["", "/", "a", "a/", "/a/b.c", "a//b/../c", "."] : [basename(path), dirname(path)]]
timecmp("2026-01-01T01:00:00+01:00", "2026-01-01T00:00:00Z")
timecmp("2026-01-01T00:00:00.5Z", "2026-01-01T00:00:00Z")
timecmp("2025-01-01T00:00:00Z", "2026-01-01T00:00:00Z")
timecmp("2026-01-01", "2026-01-01T00:00:00Z")
tolist([for i in range(257) : { "k${i}" = i == 0 ? "a" : i }])
true ? [for i in range(257) : i] : ["a"]`

func TestIntegrationFunctionsAgreeWithTofu(t *testing.T) {
	for call := range strings.SplitSeq(comparedCalls, "\n") {
		console := exec.CommandContext(t.Context(), "tofu", "console", "-no-color")
		console.Dir = t.TempDir()
		console.Stdin = strings.NewReader(`jsonencode(try([` + call + `], "error"))`)
		output, err := console.Output()
		if err != nil {
			t.Fatalf("%s: %v", call, err)
		}
		lines := strings.Split(strings.TrimSpace(string(output)), "\n") // warnings come first
		encoded, err := strconv.Unquote(lines[len(lines)-1])
		if err != nil {
			t.Fatalf("%s: %s", call, output)
		}
		want, err := value.ParseJSON(encoded)
		if got := outcome(t, `try([`+call+`], "error")`); err != nil || got != want.String() {
			t.Errorf("%s\nours %.300s\ntofu %.300s", call, got, encoded)
		}
	}
}
