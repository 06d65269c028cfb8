package kubernetes

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
)

// find returns the object of that name, or nil.
func find[T metav1.Object](objects []T, name types.NamespacedName) (found T) {
	if i := slices.IndexFunc(objects, func(o T) bool { return o.GetName() == name.Name && o.GetNamespace() == name.Namespace }); i >= 0 {
		return objects[i]
	}
	return found
}

func claimOf(p *v1.Pod, v *v1.Volume) (name types.NamespacedName, isClaim bool) {
	switch {
	case v.PersistentVolumeClaim != nil:
		name.Name = v.PersistentVolumeClaim.ClaimName
	case v.Ephemeral != nil:
		name.Name = ephemeral.VolumeClaimName(p, v)
	default:
		return name, false
	}
	name.Namespace = p.Namespace
	return name, true
}

// use notes that a pod uses its claims, so that no other gets one that is for a single pod.
func (c *cluster) use(p *v1.Pod) {
	for _, v := range p.Spec.Volumes {
		if name, isClaim := claimOf(p, &v); isClaim {
			c.claimUsers[name] = p
		}
	}
}

// volumesOf returns the volumes behind a pod's claims, or says why it cannot have them on any node.
func (c *cluster) volumesOf(p *v1.Pod) (volumes []*v1.PersistentVolume, refusal string) {
	for _, v := range p.Spec.Volumes {
		name, isClaim := claimOf(p, &v)
		if !isClaim {
			continue
		}
		claim, user := find(c.claims, name), c.claimUsers[name]
		switch {
		case claim == nil:
			refusal = "does not exist"
		case claim.DeletionTimestamp != nil:
			refusal = "is being deleted"
		case v.Ephemeral != nil && ephemeral.VolumeIsForPod(p, claim) != nil:
			refusal = "was not made for this pod"
		case claim.Status.Phase != v1.ClaimBound && !metav1.HasAnnotation(claim.ObjectMeta, volume.AnnBindCompleted):
			refusal = "is not bound, and " + SchedulerName + " does not bind one that waits for its first consumer"
		case find(c.volumes, types.NamespacedName{Name: claim.Spec.VolumeName}) == nil:
			refusal = "has lost its volume " + claim.Spec.VolumeName
		case user != nil && user.UID != p.UID && slices.Contains(claim.Spec.AccessModes, v1.ReadWriteOncePod):
			refusal = "is for one pod only, and " + user.Name + " has it"
		default:
			volumes = append(volumes, find(c.volumes, types.NamespacedName{Name: claim.Spec.VolumeName}))
			continue
		}
		return nil, fmt.Sprintf("the volume claim %s %s", name.Name, refusal)
	}
	return volumes, ""
}

// zoneLabels are those in which a volume may name its zones and regions, each with the label that has replaced it.
var zoneLabels = map[string]string{
	v1.LabelTopologyZone: v1.LabelTopologyZone, v1.LabelFailureDomainBetaZone: v1.LabelTopologyZone,
	v1.LabelTopologyRegion: v1.LabelTopologyRegion, v1.LabelFailureDomainBetaRegion: v1.LabelTopologyRegion,
}

// reaches reports whether a volume can be mounted on a node. As for kube-scheduler, a node with
// any of the zoneLabels must match all that the volume has, and a node with none is in every zone.
func reaches(pv *v1.PersistentVolume, n *v1.Node) bool {
	var zoned, outside bool
	for label, newer := range zoneLabels {
		at, has := n.Labels[label]
		if zoned = zoned || has; !has {
			at = n.Labels[newer]
		}
		// Several zones are written as "a__b". A list with an empty name is not valid, and does not count.
		allowed := strings.Split(pv.Labels[label], "__")
		outside = outside || !slices.Contains(allowed, "") && !slices.Contains(allowed, at)
	}
	return (!zoned || !outside) && volume.CheckNodeAffinity(pv, n.Labels) == nil
}
