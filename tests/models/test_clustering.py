import numpy as np

from tingchao.models.clustering import fit_hdbscan


def test_cluster_that_divides_at_once_is_predicted_under_its_own_label():
    from hdbscan import approximate_predict

    def row(start):
        return [[start + step, 0.0] for step in range(12)]

    points = np.array([*row(0), *row(21), *row(1000)], np.float32)
    clusterer = fit_hdbscan(points + np.random.default_rng(0).normal(0, 0.01, points.shape), 8, prediction_data=True)
    assert len(set(clusterer.labels_[:24])) == 1 and len(set(clusterer.labels_)) == 2
    assert approximate_predict(clusterer, points[[5, 17, 29]])[0].tolist() == clusterer.labels_[[5, 17, 29]].tolist()
