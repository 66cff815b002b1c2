/**
 * Pod Security admission: holds pods to the standard that their namespace's labels name. Internal.
 */
package io.hollowmark.apiserver.admission.podsecurity;
