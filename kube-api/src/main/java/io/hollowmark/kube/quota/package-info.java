/** What objects use of a ResourceQuota. Admission and the quota controller must agree on it. */
package io.hollowmark.kube.quota;
