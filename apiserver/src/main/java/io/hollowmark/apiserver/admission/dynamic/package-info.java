/**
 * The admission that users configure through objects: webhooks and ValidatingAdmissionPolicies.
 * Internal.
 */
package io.hollowmark.apiserver.admission.dynamic;
