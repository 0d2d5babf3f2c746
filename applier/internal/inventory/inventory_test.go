package inventory

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t *testing.T, namespace, name string) *Store {
	t.Helper()
	c, err := cluster.New(testcluster.Shared(t).Config)
	must(t, err)
	store, err := NewStore(c, namespace, name)
	must(t, err)
	return store
}

func write(t *testing.T, store *Store, record vpa.Record) {
	t.Helper()
	l := lock(t, store)
	must(t, errors.Join(l.Write(t.Context(), record), l.Release(t.Context())))
}

// recordOf has names and bounds that differ at random, and so compress poorly.
func recordOf(size int) vpa.Record {
	random := rand.New(rand.NewPCG(1, 2))
	record := vpa.Record{}
	for i := range size {
		name := fmt.Sprintf("service-%016x", random.Uint64())
		meta := metav1.ObjectMeta{
			Namespace: fmt.Sprint("team-", i%500),
			Name:      name + "-deployment",
			Labels:    map[string]string{"vpagen.dev/managed": "true"},
		}
		const spec = `{"resourcePolicy":{"containerPolicies":[{"containerName":"app","minAllowed":{"memory":"%d"}}]},` +
			`"targetRef":{"kind":"Deployment","name":%q},"updatePolicy":{"updateMode":"Off"}}`
		v := vpa.New(meta, fmt.Appendf(nil, spec, random.Uint32(), name))
		record[v.Key()] = vpa.Entry{VPA: v, Prune: i%7 == 0}
	}
	return record
}

func configMaps(t *testing.T, namespace string) []corev1.ConfigMap {
	t.Helper()
	var list corev1.ConfigMapList
	must(t, testcluster.Shared(t).Client.List(t.Context(), &list, client.InNamespace(namespace)))
	return list.Items
}

func TestHolds50000VPAsInShards(t *testing.T) {
	t.Parallel()
	c := testcluster.Shared(t)
	namespace := c.Namespace(t)
	large := recordOf(50_000)
	write(t, openStore(t, namespace, "shop"), large)
	state, err := openStore(t, namespace, "shop").Read(t.Context())
	must(t, err)
	stored := configMaps(t, namespace)
	if !state.Record.Equal(large) || len(stored) < 3 {
		t.Fatalf("read %d entries from %d ConfigMaps", len(state.Record), len(stored))
	}

	shard := stored[1]
	must(t, c.Client.Delete(t.Context(), &shard))
	if _, err := openStore(t, namespace, "shop").Read(t.Context()); !errors.Is(err, ErrDamaged) {
		t.Errorf("with a shard missing: %v", err)
	}
	shard.ResourceVersion = ""
	must(t, c.Client.Create(t.Context(), &shard))

	store := openStore(t, namespace, "shop")
	lock, err := store.Lock(t.Context(), state, Applied)
	must(t, err)
	must(t, errors.Join(lock.Write(t.Context(), recordOf(3)), lock.Release(t.Context())))
	if left := configMaps(t, namespace); len(left) != 1 {
		t.Errorf("%d ConfigMaps are left of a small record", len(left))
	}
}

// Each fixture was written by the release that it is named for. It must never change.
func TestOpensTheInventoryOfEachRelease(t *testing.T) {
	t.Parallel()
	expectStored(t, "29e5041", "format-1")
	expectStored(t, "a6e4d05", "a6e4d05")
}

func TestAStoredEntryWithNoModeMeansRecreate(t *testing.T) {
	v := vpa.New(metav1.ObjectMeta{Namespace: "shop", Name: "web"}, []byte(`{"targetRef":{"name":"web"}}`))
	packed, err := encodeRecord(vpa.Record{v.Key(): {VPA: v}})
	must(t, err)
	record, err := decodeRecord(packed)
	must(t, err)
	const want = `{"targetRef":{"name":"web"},"updatePolicy":{"updateMode":"Recreate"}}`
	if got := string(record[v.Key()].VPA.Spec); got != want {
		t.Errorf("got %s", got)
	}
}

func expectStored(t *testing.T, release, name string) {
	t.Helper()
	fixture, err := os.ReadFile("testdata/" + release + ".yaml")
	must(t, err)
	testcluster.Shared(t).Apply(t, "default", string(fixture))
	state, err := openStore(t, "default", name).Read(t.Context())
	must(t, err)
	var got []string
	for _, key := range state.Record.Keys() {
		v := state.Record[key].VPA
		got = append(got, fmt.Sprintln(key, state.Record[key].Prune, v.Labels, v.Annotations, string(v.Spec)))
	}
	want := []string{
		`default/old-deployment true map[vpagen.dev/managed:true vpagen.dev/profile:observe] ` +
			`map[vpagen.dev/config:default vpagen.dev/opt-in:annotation] ` +
			`{"targetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"old"},` +
			`"updatePolicy":{"updateMode":"Off"}}` + "\n",
		`kube-public/web-deployment false map[vpagen.dev/managed:true vpagen.dev/profile:balanced] ` +
			`map[vpagen.dev/config:default vpagen.dev/opt-in:annotation] ` +
			`{"resourcePolicy":{"containerPolicies":[{"containerName":"*","controlledValues":"RequestsOnly"}]},` +
			`"targetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"web"},` +
			`"updatePolicy":{"updateMode":"InPlaceOrRecreate"}}` + "\n",
	}
	if diff := cmp.Diff(want, got); diff != "" || state.Writer != Applied {
		t.Errorf("writer %s, record:\n%s", state.Writer, diff)
	}
}

func TestRefusesWhatItCannotTrust(t *testing.T) {
	t.Parallel()
	for _, damage := range []struct{ patch, want string }{
		{`{"data":{"format":"2"}}`, "has format 2, and this vpactl reads up to format 1; upgrade vpactl"},
		{`{"binaryData":{"record.json.gz":"AAAA"}}`, "does not match its checksum; no VPA was touched. To recover"},
		{`{"data":null}`, "its format or its writer is unreadable"},
		{`{"metadata":{"labels":{"applyset.kubernetes.io/id":"applyset-x-v1"}}}`, "it may be a copy"},
		{
			`{"metadata":{"annotations":{"applyset.kubernetes.io/tooling":"kubectl/v1.34.0"}}}`,
			"is an ApplySet of kubectl",
		},
		{`{"metadata":{"labels":null,"annotations":null},"binaryData":null}`, "exists and is no inventory"},
	} {
		c := testcluster.Shared(t)
		store := openStore(t, c.Namespace(t), "shop")
		write(t, store, recordOf(2))
		patch := client.RawPatch(types.MergePatchType, json.RawMessage(damage.patch))
		must(t, c.Client.Patch(t.Context(), &configMaps(t, store.Namespace)[0], patch))
		if _, err := store.Read(t.Context()); err == nil || !strings.Contains(err.Error(), damage.want) {
			t.Errorf("want %q, got %v", damage.want, err)
		}
	}
}

func TestIDIsKubectls(t *testing.T) {
	t.Parallel()
	c := testcluster.Shared(t)
	store := openStore(t, c.Namespace(t), "shop")
	kubectl := testtools.Need(t, "kubectl")
	cmd := c.Command(kubectl, "apply", "-n", store.Namespace, "--prune", "--applyset", "configmaps/shop", "-f", "-")
	cmd.Env = append(cmd.Env, "KUBECTL_APPLYSET=true", "HOME="+t.TempDir())
	cmd.Stdin = strings.NewReader(testcluster.Deployment("web"))
	testtools.MustRun(t, cmd)
	if got := configMaps(t, store.Namespace)[0].Labels[idLabel]; got != store.ID {
		t.Errorf("kubectl's ID is %s, ours %s", got, store.ID)
	}
}
